---
galaxy_info:
  author: Keyward contributors
  description: Gives the Consul agent on each host a token with its node identity, and rotates that token.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
