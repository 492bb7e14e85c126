# For nfpm. Sources are in the tree that ./build lays out.
name: brine-minion
version: ${VERSION}
arch: ${ARCH}
maintainer: ${MAINTAINER}
section: admin
description: |
  Brine minion
  Brine runs commands on a fleet of hosts. The minion runs on each of them,
  and does the jobs that its master sends.
provides: [brine]
contents:
  - src: bin/brine-minion
    dst: /usr/bin/brine-minion
  - dst: /usr/share/brine
    type: dir
  - src: share/brine/minion.sample
    dst: /usr/share/brine/minion.sample
  - src: lib/systemd/system/brine-minion.service
    dst: /usr/lib/systemd/system/brine-minion.service
  - src: share/brine/init.d/brine-minion
    dst: /etc/init.d/brine-minion
    type: config
    packager: deb
  - src: share/brine/logrotate.d/brine-minion
    dst: /etc/logrotate.d/brine-minion
    type: config
    packager: deb
scripts:
  preinstall: minion-before_install
  postinstall: minion-after_install
  preremove: minion-before_removal
  postremove: minion-after_removal
