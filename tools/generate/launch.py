import json

from ansible.module_utils.basic import AnsibleModule


# Only an async task runs this file. It imports nothing from the collection, which a job under Mitogen could not load.
def launch() -> None:
    """Run the script that the action plugin has prepared, which holds no secret, and pass on the binary's result."""
    module = AnsibleModule(argument_spec={"script": {"required": True}}, supports_check_mode=True)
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
    launch()
