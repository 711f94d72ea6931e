"""From a job and a policy's terms to each container's requests and limits, with the reasons.

`sizing.size` is all that runs without a policy; `resolve.resolve` is the whole. They are not
offered here, so that a plain `lint` imports only the first.
"""
