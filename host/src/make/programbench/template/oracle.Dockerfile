FROM @ORACLE_IMAGE@
USER root
COPY seal.py service.py /opt/oracle/
COPY reference /opt/oracle/reference
# A query that can run the reference but not open it can't make it print itself. Only a script has to be readable.
RUN chmod -R a+rX,go-w /opt/oracle && cd /opt/oracle/reference && chmod @REFERENCE_MODE@ executable \
 && { [ ! -d private-libraries ] || chmod -R go= private-libraries; }
@SEAL@
ENTRYPOINT ["python3", "-I", "/opt/oracle/service.py"]
