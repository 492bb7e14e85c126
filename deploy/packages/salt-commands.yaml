# For nfpm. The programs take their role from the name of the link.
name: brine-salt-commands
version: ${VERSION}
arch: all
maintainer: ${MAINTAINER}
section: admin
description: |
  Salt's command names for Brine
  Links named salt, salt-key, salt-run and salt-cp, which work where
  brine-master is installed, and salt-call, which works with brine-minion.
# Either daemon's package provides this.
depends: [brine]
conflicts: [salt-common, salt-master, salt-minion]
contents:
  - { type: symlink, src: brine-ctl, dst: /usr/bin/salt }
  - { type: symlink, src: brine-ctl, dst: /usr/bin/salt-key }
  - { type: symlink, src: brine-ctl, dst: /usr/bin/salt-run }
  - { type: symlink, src: brine-ctl, dst: /usr/bin/salt-cp }
  - { type: symlink, src: brine-minion, dst: /usr/bin/salt-call }
