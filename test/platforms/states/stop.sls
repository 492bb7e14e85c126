brine-minion:
  service.dead

later:
  cmd.run:
    - name: sleep 2
