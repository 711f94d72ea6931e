# Copy into .gitlab-ci.yml.
mpikit:
  image: python:3.12
  before_script:
    - pip install git+https://github.com/OWNER/mpikit
  script:
    - mpikit lint . --output gitlab=code-quality.json --output junit=mpikit.xml
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
      junit: mpikit.xml
