repository:
  pkgrepo.managed:
    - name: deb [trusted=yes] file:/opt/debs ./
    - file: /etc/apt/sources.list.d/kept.list

package:
  pkg.installed:
    - name: icinga2
    - require:
      - pkgrepo: repository

config:
  file.managed:
    - name: /etc/icinga2/conf.d/managed.conf
    - makedirs: True
    - contents: |
        object Host "{{ pillar.get('host', 'first') }}" { check_command = "dummy" }
    - require:
      - pkg: package

service:
  service.running:
    - name: icinga2
    - enable: True
    - watch:
      - file: config
