FROM @BASE_IMAGE@
USER root
COPY docs /docs
COPY client.py /usr/local/bin/oracle
WORKDIR /workspace
