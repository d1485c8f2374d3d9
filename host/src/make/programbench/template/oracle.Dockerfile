FROM @BASE_IMAGE@
USER root
COPY service.py /opt/oracle/service.py
COPY reference /opt/oracle/reference
# A query that can run the reference but not open it can't make it print itself. Only a script has to be readable.
RUN chmod -R a+rX,go-w /opt/oracle && chmod @REFERENCE_MODE@ /opt/oracle/reference/executable
ENTRYPOINT ["python3", "-I", "/opt/oracle/service.py"]
