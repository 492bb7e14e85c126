# For nfpm. Sources are in the tree that ./build lays out.
name: brine-master
version: ${VERSION}
arch: ${ARCH}
maintainer: ${MAINTAINER}
section: admin
description: |
  Brine master and its command line
  Brine runs commands on a fleet of hosts. The master sends jobs to minions
  and stores their results; brine-ctl is the operator's command.
provides: [brine]
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [/usr/sbin/useradd, /usr/sbin/groupadd]
contents:
  - src: bin/brine-master
    dst: /usr/bin/brine-master
  - src: bin/brine-ctl
    dst: /usr/bin/brine-ctl
  - dst: /usr/share/brine
    type: dir
  - src: share/brine/master.sample
    dst: /usr/share/brine/master.sample
  - src: lib/systemd/system/brine-master.service
    dst: /usr/lib/systemd/system/brine-master.service
  - src: share/brine/init.d/brine-master
    dst: /etc/init.d/brine-master
    type: config
    packager: deb
  - src: share/brine/logrotate.d/brine-master
    dst: /etc/logrotate.d/brine-master
    type: config
    packager: deb
scripts:
  preinstall: master-before_install
  postinstall: master-after_install
  preremove: master-before_removal
  postremove: master-after_removal
