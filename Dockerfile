# The image for `mpikit controller` and `mpikit webhook`.
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY src src
RUN python -m venv /opt/mpikit && /opt/mpikit/bin/pip install --no-cache-dir '.[cel,controller]'

FROM python:3.12-slim
COPY --from=build /opt/mpikit /opt/mpikit
ENV PATH=/opt/mpikit/bin:$PATH
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["mpikit"]
