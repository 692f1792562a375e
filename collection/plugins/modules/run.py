#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: run
short_description: Start the job of an async task, for the other modules
description:
  - Ansible can run only Python modules in the background, so the other modules start their binary through this one.
  - It is not for playbooks, and its option may change in any release.
author: Keyward contributors (!UNKNOWN)
version_added: 1.1.0
options:
  script:
    description: The shell script that starts the binary. It holds no secret.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use it through async
  keyward.consul.consul_acl_sync:
    src: estate.yml
  async: 600
"""

RETURN = r""" # """

import json

# It imports nothing from the collection, which a job under Mitogen could not load.
from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule(argument_spec={"script": {"type": "str", "required": True}}, supports_check_mode=True)
    _status, stdout, stderr = module.run_command(["/bin/sh", "-c", module.params["script"]], expand_user_and_vars=False)
    try:
        result = json.loads(stdout.rpartition("keyward-ready\n")[2])
    except ValueError:
        # A result that was cut off may hold a secret, so it is not shown.
        message = f"the keyward binary ended without a result (killed?); a rerun finishes the job. {stderr[:500]}"
        result = {"failed": True, "msg": message.strip()}
    for warning in result.pop("warnings", []):
        module.warn(warning)
    result["invocation"] = {}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
