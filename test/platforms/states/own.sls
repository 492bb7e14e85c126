setting:
  file.managed:
    - name: /etc/brine/minion.d/check.conf
    - contents_pillar: setting

brine-minion:
  service.running:
    - watch:
      - file: setting

later:
  cmd.run:
    - name: sleep 2
