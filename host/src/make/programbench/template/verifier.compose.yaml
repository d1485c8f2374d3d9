# A submission can download nothing while it is built and tested.
services:
  main:
    network_mode: none
