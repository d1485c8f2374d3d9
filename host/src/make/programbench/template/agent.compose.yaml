# The two containers share nothing but the oracle's socket.
services:
  main:
    depends_on: [oracle]
    volumes:
      - oracle-socket:/run/oracle:ro
  oracle:
    build:
      context: ./oracle
    network_mode: none
    volumes:
      - oracle-socket:/run/oracle

volumes:
  oracle-socket:
