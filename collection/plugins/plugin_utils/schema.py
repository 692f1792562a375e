# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.
"""Where each module's arguments can hold a secret, and which results it has."""

from __future__ import annotations

SECRET_OPTIONS = {
    "consul_acl": [
        "token",
        "mgmt_token",
        "login.bearer_token",
        "headers",
    ],
    "consul_policy": [
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_role": [
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_token": [
        "secret_id",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_auth_method": [
        "config.serviceaccountjwt",
        "config.oidcclientsecret",
        "config.oidcclientassertion",
        "config.pemkey",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_binding_rule": [
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_acl_bootstrap": [
        "bootstrap_secret",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_agent_token": [
        "secret_id",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_acl_access": [
        "estate.tokens.secret_id",
        "estate.auth_methods.config.serviceaccountjwt",
        "estate.auth_methods.config.oidcclientsecret",
        "estate.auth_methods.config.oidcclientassertion",
        "estate.auth_methods.config.pemkey",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_acl_sync": [
        "tokens.secret_id",
        "auth_methods.config.serviceaccountjwt",
        "auth_methods.config.oidcclientsecret",
        "auth_methods.config.oidcclientassertion",
        "auth_methods.config.pemkey",
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "consul_acl_info": [
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "lookup:token": [
        "mgmt_token",
        "token",
        "login.bearer_token",
        "headers",
    ],
    "filter:to_hcl": [],
    "filter:from_hcl": [],
    "test:allowing": [],
}

RESULTS = {
    "consul_acl": [
        "token",
        "accessor_id",
        "rules",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_policy": [
        "policy",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_role": [
        "role",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_token": [
        "token",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_auth_method": [
        "auth_method",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_binding_rule": [
        "binding_rule",
        "operation",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "refused",
    ],
    "consul_acl_bootstrap": [
        "result",
        "reset_index",
        "access_changes",
    ],
    "consul_agent_token": [
        "compared",
    ],
    "consul_acl_access": [
        "allowed",
        "unknown",
        "effective",
        "default_policy",
    ],
    "consul_acl_sync": [
        "changes",
        "summary",
        "access_changes",
        "access_changes_omitted",
        "transient_access",
        "login_changes",
        "refused",
        "unmanaged",
        "checksum",
        "secrets",
    ],
    "consul_acl_info": [
        "estate",
    ],
}

# The files that count in a folder that src names.
EXTENSIONS = (".json", ".yaml", ".yml")
