---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: This is the first release.
  1.1.0:
    release_date: "2026-12-26"
    changes:
      release_summary: >-
        Keyward now covers the whole life of a rule. It learns the rules of an application, shows a change to its reviewer,
        applies it with no unsafe moment, delivers secrets, explains a refusal and audits a cluster.
        Playbooks that were written for 1.0.0 keep working, and what it stored needs no migration.
      major_changes:
        - >-
          ``keyward learn`` records a client and writes its rules, and ``keyward why`` explains a call or a log.
          ``consul_acl_access`` takes ``explain``, and assertions take ``can_call`` and ``cannot_call``.
        - >-
          ``keyward audit`` and ``consul_acl_audit`` find what is too open, ignored or unused, and the command writes an HTML report.
        - >-
          ``keyward diff`` and ``keyward plan`` show a change as text, JSON or Markdown.
          The playbook ``install_command`` installs the command, and ``keyward completion`` completes it.
        - >-
          Writes are ordered so that no token gains access between two of them. Where there is no such order, the task warns and
          returns ``transient_access``, and it is refused if that would break an assertion.
        - >-
          There is a lookup ``token``, the filters ``to_hcl`` and ``from_hcl``, a test ``allowing``, and a role ``agent_tokens``.
        - Keyward runs on ansible-core 2.22, and under Mitogen. From 2.22 on, Ansible masks the secrets that a task is given.
      breaking_changes:
        - >-
          A token that may read keys may also list them, unless the servers have ``enable_key_list_policy``.
          An assertion with ``cannot: list`` that passed for such a token now fails.
        - >-
          From Consul 1.16 on, a service identity that a token holds both for all datacenters and for some counts only in those.
          If the release is unknown, or is between 1.9 and 1.15, the answer is unknown. ``consul_version`` settles it.
        - >-
          The default policy is that of the servers in the task's datacenter, and not that of the agent. If it cannot be learned,
          access that no rule decides is unknown, and the result ``default_policy`` is ``unknown``.
        - The default policies and roles of an Enterprise namespace count.
      minor_changes:
        - >-
          ``who_can`` lists administrators, logins and requests without a token as ``indirect``. Assertions warn of those ways,
          and fail on them with ``strict``. They can be about a role, and about ``tokenless``.
        - An estate can be a folder, and ``src`` can be a list of files and folders.
        - Check mode works with a token that has only ``acl = "read"``, and warns that this token could not apply the plan.
        - Check mode refuses the templates, selectors, bind names and auth method settings that the server would refuse.
        - >-
          ``consul_acl_sync`` takes ``gains``, and every module that changes objects returns ``login_changes``. A plan that a guard
          refuses is still returned, a failed task returns ``access_changes`` for what it wrote, and ``access_changes_limit``
          shortens a long result.
        - A checksum from release 1.0.0 is stale, so review that plan again. A checksum no longer depends on the state of secret files.
        - >-
          ``secret_file`` takes an owner, a group and a mode, and ``consul_token`` takes ``generation`` and ``retire_before``.
          Retiring a generation warns of the services that it may have registered.
        - Every module takes ``login`` and ``headers``, and ``consul_acl_bootstrap`` returns Consul's ``reset_index``.
        - The module ``consul_acl_info`` takes ``details`` and ``older_than``, and reads only the objects that its filter can match.
        - >-
          ``consul_acl_access`` and ``consul_acl_sync`` take ``consul_version``, ``default_policy`` and ``enable_key_list_policy``,
          and ``keyward lint`` has flags for them.
        - A plan sees the local tokens of the other datacenters before it changes or removes a policy or role.
        - Keyward warns of slips that void a rule, such as a rule in a comment, a curly quote in a name, or a datacenter in upper case.
        - >-
          An unchanged task about a policy, a role, or a token with a given accessor or secret reads no list,
          and a change to a large shared policy is planned far faster.
        - The controller's Python needs its standard module ``lzma``, because the binaries are packed with xz.
      security_fixes:
        - A secret that is in a name, a description or a damaged estate file is kept out of all output.
        - The playbook ``first_cluster`` keeps its secrets out of logs, and can take its secret from a file or from the environment.
        - A lone carriage return in rule text ends a comment, so the comment no longer swallows the next rule.
        - The commands ``lint`` and ``render`` no longer take some HCL files for YAML, which could drop a rule.
        - A retry of an ``async`` task keeps its ``environment``, and so talks to the same cluster.
        - A task no longer hangs, or echoes its arguments, when SSH forces a terminal.
        - Control characters in names are escaped in diffs and messages.
      bugfixes:
        - >-
          A templated policy is always sent with its variables. By Consul's source, one without them crashes the leader of a
          secondary datacenter. If release 1.0.0 gave a role or token a template that takes no variables, such as ``builtin/dns``,
          update that object once before you add a secondary datacenter. Changing its description is enough.
        - Check mode returns the template variable ``name`` in lower case, as the server does.
        - An object is still recognised if somebody adds text after its marker, and a delayed write no longer makes a second token.
        - >-
          ``secret_file`` keeps a mode such as 0640, never overwrites a file that holds something else, and is removed on every host.
        - The expiry of a generation no longer brings an older secret back.
        - The module ``consul_agent_token`` refuses an accessor in place of a secret, and warns of a wrong ``data_dir``.
        - >-
          A ``timeout`` that a task gives bounds its whole wait for the lock, waiting tasks send far fewer requests,
          and the task keyword ``timeout`` releases the lock.
        - A refusal by a gateway is no longer blamed on the Consul token.
        - The variable ``keyward_cache_dir`` is templated with the variables of the host in ``delegate_to``.
        - From Consul 1.15 on, ``consul_acl_bootstrap`` predicts the real run in check mode.
        - A lifetime of more than 24 hours draws no warning from Consul 1.16 on.
        - A selector that tests an unmapped claim draws a warning instead of a refusal, because the server accepts it.
    modules:
      - name: consul_acl_audit
        description: Find what is too open, ignored or unused in Consul's ACLs.
        namespace: ""
    plugins:
      lookup:
        - name: token
          description: Read the secret of a Consul token.
          namespace: null
      filter:
        - name: to_hcl
          description: Write rules as HCL.
          namespace: null
        - name: from_hcl
          description: Read HCL into typed rules.
          namespace: null
      test:
        - name: allowing
          description: Test whether rules allow an access.
          namespace: null
    objects:
      role:
        - name: agent_tokens
          description: Give each agent its own token, and rotate it.
          namespace: null
  1.2.0:
    release_date: "2026-12-29"
    changes:
      release_summary: >-
        The files are now the truth, teams can share them under limits, and well-known programs have proven rules.
        Playbooks that were written for earlier releases keep working, and what those stored needs no migration.
      major_changes:
        - >-
          With ``authoritative: true``, an omitted option means its default, so applying an older estate restores that state.
        - An estate can have ``limits``, which say what a team's files may grant at most.
        - >-
          An estate can have ``recipes`` and ``use``. There are built-in recipes for Vault, Patroni, Nomad, Prometheus, Traefik, DNS and
          replication, and ``docs/estate.schema.json`` describes estate files to editors.
        - The commands ``keyward export``, ``keyward who-can`` and ``keyward show`` are new, and ``make dist`` builds archives of the command.
        - >-
          ``keyward why`` explains DNS names, logins, and causes besides a missing rule. It tells a client that sent no token to get one,
          and returns ``no_token``. ``keyward learn`` takes ``--any-node``, ``--prefix`` and ``--merge``.
        - >-
          The audit's page answers who can do something, prints whole, and has a dark theme. The findings ``exposed-secret`` and
          ``blind-discovery``, and the option ``strict``, are new.
        - >-
          Keyward reads the token names of Consul 2, and an auth method takes ``token_name_format``, ``namespace_rules`` and the OIDC logout settings.
      breaking_changes:
        - >-
          ``gains: fail`` and ``--gains fail`` now also fail if a secret file gets the secret of a token that may do more, if a new
          generation is no longer local, and, without a server, if logins can get a role or policy from outside the estate.
        - >-
          ``keyward plan --exit-code`` gives the status 3 if prune has to keep an object, including an anonymous token that is no longer listed.
        - >-
          ``fail_on`` can fail on findings that the audit missed. They are an ignored deny with comments before its level, an exposed secret,
          keyring read without a token, write on any key under ``vault/``, a token that reads services but no node, and, without a
          server, whatever holds in only some datacenters.
        - >-
          On Consul releases whose list of auth methods leaves out ``token_locality``, a plan shows what global logins gain in other
          datacenters, which counts for ``gains: fail``.
        - >-
          On Enterprise, a namespace's default policies count only where a token's own rules are silent. A ``cannot`` that relied on a deny
          in such a default now fails, and so does a ``can`` that relied on it to widen one of the token's own rules.
        - >-
          ``can_call`` and ``cannot_call`` follow the server more closely, so either can now fail. That concerns a sidecar's own destination,
          changes of a node's metadata or locality, checks in transactions, prepared queries for proxies or without a name, paths with ``..``,
          service names in another case, config entries and intentions that are written through a secondary datacenter, and a namespace or partition in a body.
        - >-
          ``catalog/services`` also needs read on nodes from Consul 1.20.2 on, and code for a proxy needs ``mesh`` write from 2.0.4 on.
          An assertion about such a call is unknown, and fails, if the release is not known. ``consul_version`` settles it.
        - A body in HCL, or one that is wrapped as in a service definition file, is an error for ``keyward why`` and ``explain``.
      minor_changes:
        - >-
          ``consul_acl_sync`` takes ``adopt_from`` and ``unmanaged_except``, and returns ``kept`` and ``remarks``.
          In an estate, a policy, role or token takes ``renamed_from``, and a policy takes ``rules_file``.
        - >-
          There are new warnings for a dropped line whose value stays, a selector that holds ``${...}``, requests without a token that
          lose access, a token that comes back with a new secret, the export of a token that expires, and an unused ``.hcl`` file.
        - An estate file can hold ``{{`` in a description, and anywhere else under the tag ``!unsafe``.
        - Terraform code, a playbook, an answer of Consul's API, a Markdown fence and a comment in JSON each get one clear message.
        - An assertion that holds in every datacenter passes without ``datacenter``.
        - The modules for a policy, role, token, auth method or binding rule return ``check_mode``.
        - With ``-vvv`` or ``--verbose``, Keyward logs each request's method, path, status and time.
        - >-
          ``keyward lint`` lists its problems in the order of the files' names, and ``keyward render`` masks the secrets of an estate.
        - >-
          Plans, diffs and audits of tokens with many policies take time in proportion to their size.
      security_fixes:
        - The audit's text, Markdown and HTML mask every UUID that is no ID, in every kind of object and also without its hyphens.
        - >-
          ``keyward why`` no longer advises giving the anonymous token write access.
      bugfixes:
        - Unrelated edits no longer keep a plan from finding a safe order of its writes.
        - A run that is stopped while it plans ends at once, releases the lock, and says that nothing was written.
        - Under a limit on the rate of writes, a sync uses nearly all that it is allowed, and no write starves.
        - A pipe in an estate's folder, symbolic links that fan out, and a very long line in a log are refused at once.
        - The audit calls a harmless slip beside a deny medium, and shows a name with a semicolon whole.
        - >-
          The audit no longer reports read on all agents, or a prefix that starts with its holder's own name. A waiver for such a finding now draws a warning.
        - The audit's page no longer strikes out the rule that decides, and finds tokens by accessor and description.
        - >-
          ``keyward why`` reads phrases such as "all nodes", IDs in an agent's log, and the JSON of log shippers correctly.
        - >-
          ``keyward learn`` cuts a random name where it starts, asks again after the agent was down, and keeps the old file if it cannot write the new one.
        - Rules in namespace and partition blocks get real answers where it is known how Consul Enterprise decides.
        - A command's advice names its flags in every format, and ``keyward why`` no longer changes a key that looks like such advice.
        - The role ``agent_tokens`` skips the handover under the keyword ``check_mode``, as it does under ``--check``.
        - If the home folder is full, the binary is cached in the next folder.
        - Keyward no longer overrides ``GOMEMLIMIT`` and ``GOGC``, which made large diffs slow.
  2.0.0:
    release_date: "2027-01-04"
    changes:
      release_summary: >-
        What was reviewed is what runs, and under the defaults nothing is lost, leaked or passed falsely. Keyward now refuses
        some input that earlier releases accepted, and each refusal names its cure. What those releases stored needs no migration, and no secret
        changes. To find the steps that concern you, run ``keyward lint`` on your estates, and your playbooks with ``--check --diff``.
      major_changes:
        - >-
          A project file, ``keyward.yml``, gives the review, the apply and the drift check the same input. Its limits are closed, and what is
          unmanaged counts as drift. The sync takes ``project``, and the commands ``--project``. The guide to reviews has a new workflow.
        - >-
          ``keyward apply`` applies an estate without Ansible. With ``--since``, or ``since`` in the sync, nobody gains an access that
          the change does not ask for, so a merge no longer undoes an emergency deny. The result ``drift`` says what was left.
        - >-
          ``issuers`` declares programs that make tokens themselves, such as Vault's secrets engine, and a token can have ``expires_at``.
          A limit can have ``names`` and ``logins``, and the sync ``unlimited``.
        - >-
          An estate can have ``intentions``, and ``consul_intention`` keeps one. A plan says which connections open or close.
          There are assertions about connections, ``keyward why CONNECT``, ``keyward who-can connect``, and exports of intentions and upstreams.
      breaking_changes:
        - >-
          ``consul_acl`` without ``rules``, and a policy without ``rules`` in a sync that is not authoritative, are refused if there
          are rules to lose. So is a text or mapping that has no rules, such as a comment. Write ``rules: []`` to remove them.
        - >-
          ``consul_acl`` refuses a ``token`` that is the secret of an administrator that it did not make, unless that is a legacy token.
          Give a credential as ``mgmt_token``, or set ``adopt: true`` to take the token over.
        - >-
          In check mode, the secret and the accessor of a token that has yet to be made are placeholders, and no longer null, so that later
          tasks can use them. To tell whether a token is new, test for ``operation == "create"``.
        - >-
          ``consul_token`` returns null, and not the text ``<hidden>``, for a secret that its caller may not see. Test for null.
        - >-
          A ``secret_file`` that holds anything but a token's secret or a UUID is no longer overwritten. Delete it, or name another file.
        - >-
          A ``generation`` below the newest now means the newest, with a warning, also for ``secret_file`` and the results.
          To read an older secret, give the lookup its ``generation``.
        - >-
          A token's name that is also another token's description is ambiguous in the lookup, in assertions and in questions. So is a token
          that is called ``tokenless`` or ``login:METHOD``. Change the name or the description, or give the accessor.
        - >-
          Estate files are read as Ansible reads a task. ``yes``, ``no``, ``on`` and ``off`` are booleans, and ``1e3`` is text. A number
          such as ``010`` or ``1:30``, a time of day, and ``{%`` are refused. Quote what is text, give braces that are meant the tag
          ``!unsafe``, and join two ``<<`` into one with a list. That tag is refused on a number or an empty text, so leave it out there.
        - >-
          In an estate file, a token's name or description may not hold ``secret_id`` followed by a UUID. Take the UUID out.
        - >-
          A file in an estate's folder whose name ends in ``.yml.txt`` or in a space is refused. Rename it, or move it away.
        - >-
          A name with ``{{`` in a ``rules_file`` is refused. Write the value out, or move the rules into the estate file with the tag
          ``!unsafe``. A ``for_each`` with no value is refused too. Write ``[]``, or leave it out.
        - >-
          The command takes a ``keyward.yml`` in its working folder, or above a path that it is given, for a project, unless that is a
          playbook or an estate. A sync does so for one above its ``src`` that has the key ``src``. Rename any other. Once the files
          are in a project, give the sync ``project`` in place of ``src``.
        - The checksums of earlier releases are stale. Make the plan again.
        - >-
          ``keyward diff`` reports a new ``state: absent`` whose object the old estate does not have. That counts for ``--exit-code``, and
          for ``--gains`` if it may remove a deny. Review such a removal with ``keyward plan``.
        - >-
          If several elements of ``access_changes`` leave out the same 100 or more names, those are given once, in ``shared_except``,
          and no longer in each ``except``. A program that reads ``except`` should read that too.
        - >-
          While another datacenter cannot be asked for its local tokens, ``prune`` keeps policies and roles, and ``gains: fail`` refuses a
          change to one. List what must go with ``state: absent``.
        - >-
          In a secondary whose replication has stalled, answers are unknown and ``keyward plan --exit-code`` does not give 0.
          Mend the replication, or ask the primary.
        - >-
          With a server, a limit that has ``files`` needs an ``owner``. Set one, and in the first run set ``adopt: true`` too.
        - >-
          Under a limit, no symbolic link may lead out of the estate's folder or out of ``secret_files``. Put the files themselves there.
          ``renamed_from`` may not name an object that exceeds the limit. Narrow it first. A ``secret_file`` does not newly get the
          secret of a token that exceeds the limit. Narrow that first, too.
        - >-
          ``keyward lint`` enforces the limits of a folder that has encrypted files, and refuses such a file under a limit.
          Lint a decrypted copy.
        - >-
          The pre-commit hook judges a folder that holds an estate as a whole. If one folder holds several, set ``pass_filenames: false``
          and give their folders as ``args``.
        - >-
          The ``path`` of the recipes for Vault and Nomad is a folder, so ``vault`` no longer covers ``vault-prod/``.
          Write a policy of your own if a wider prefix was meant.
        - >-
          ``keyward/nomad-workloads`` admits the jobs of one Nomad namespace, because a task of any other could read every job's keys.
          Give it ``nomad_namespace``, and use ``keyward/nomad-namespace`` for each further one.
        - >-
          In a sync without an owner, a built-in recipe no longer overwrites an object of the same name that it did not make.
          Give the recipe another ``name``, or set ``adopt: true``.
        - >-
          A recipe refuses an empty value in every setting that says who may log in, however that is spelt. Give the value.
        - >-
          ``cannot``, ``only``, limits, ``who_can`` and ``gains`` answer unknown where Consul's cache can lend a token a level on a service.
          Give the lender, which the message names, only one rule for that service, and then change the shared policy's description.
        - >-
          A ``cannot`` or an ``only`` about a name with ``*`` is refused, because it held in vain. Ask about the prefix.
        - >-
          A filter may not test a field that no export has, such as ``state``. ``caller``, ``created`` and ``expires`` need ``details: true``.
          Take the test out.
        - >-
          ``keyward export`` fails for a read-only caller too if a name or a rule holds a secret. Take the secret out, and rotate its token.
        - >-
          ``fail_on`` can fail on new findings. They are an exposed secret that is no UUID, a rule that a legacy token has in vain,
          and a selector that a login without the claim passes. Mend or waive them.
        - >-
          The audit covers the service mesh, so ``fail_on`` can fail on ``open-mesh``, ``blocked-upstream`` and ``unknown-service``. Mend or waive them.
          With ``strict``, it also fails if the caller cannot read every intention. Give it ``service_prefix "" { policy = "read" }``.
        - >-
          The audit has the high finding ``blind-replication``, which can fail a gate. Give that token read on every service, or waive the finding.
        - >-
          The ``subject`` of a finding that stands for many tokens counts the tokens, and no longer their different names. Use ``subjects`` for the names.
      minor_changes:
        - >-
          The time for many limits, many ``only`` assertions, an edit to a recipe, and a large policy that many tokens share
          now grows as their number does.
        - >-
          A plan combines two binding rules only where their rules overlap, so an auth method with many teams no longer makes every
          change of theirs unknown.
        - >-
          The audit's page answers about a prefix, finds one token among those of many logins, and shows the verdict for any token that you open.
        - >-
          A finding names the logins that it concerns, and ``exposed-secret`` names the object and the field to edit.
        - >-
          ``why`` explains further lines of a log, offers write on the node for a deregistration, and says when a fix makes an administrator.
        - >-
          ``keyward lint`` recognises an intention and the definition of a service.
        - >-
          ``consul_acl`` rotates a secret with ``generation`` and ``retire_before``, and its diff is headed by the token's name.
        - >-
          A role that bootstraps a cluster, links by ``ID`` and acts with a token that it has made runs to its end in check mode.
        - >-
          Every module takes the option ``url``, and a command or a local task says after two seconds which agent it is waiting for.
        - >-
          There are the recipes ``keyward/vault-registration`` and ``keyward/nomad-namespace``, and ``keyward/nomad-workloads`` takes ``jwks_ca_cert``.
        - >-
          A filter finds an identity or a template by its name, as in ``"web" in service_identities``.
        - >-
          ``keyward export`` writes ``issuers`` in place of the tokens of Vault and Nomad, and gives every token a name.
          Both exports give an owner's token that expires ``expires_at`` in place of ``expiration_ttl``.
        - >-
          ``keyward lint --format github`` prints annotations, and the pre-commit hook finds a ``keyward.yml``.
        - The text of a plan compares a new generation with the one before it, and speaks of unseen secret files only where they matter.
        - >-
          A task warns of the services that a token may have registered whenever that token is removed or loses write on them.
        - >-
          A selector that tests a claim with ``matches`` draws a warning, and the diff says that logins without the claim pass it.
        - An export lists the caller and tokens that expire if they have an owner, so that a sync of it prunes neither.
      security_fixes:
        - No error quotes a UUID from a file, or a long word from a text that is no rules.
        - >-
          Where the caller cannot read secrets, a plan masks the UUIDs that only the server's objects have, and ``who-can``, ``show`` and
          ``why`` mask those in descriptions.
        - A secret that is no UUID is masked and found by the audit.
        - An export whose ``kinds`` leave out the tokens no longer shows a secret that stands in another object.
        - The next run removes the temporary file of a run that was killed while it wrote a secret.
        - >-
          A list or mapping with the tag ``!unsafe`` is no longer read as empty text, which removed rules or gave access to every key.
      bugfixes:
        - A plan no longer misses what a login gains on the intentions of the service that its attributes name.
        - A token that a sync removes no longer gains access for a moment when several of its policies drop the same deny.
        - >-
          Every number of tokens in the audit counts tokens, also where several share a description or a login.
        - >-
          ``why`` gives no fix for a line that was wrapped or cut inside a name, where it used to advise write on all keys.
        - >-
          ``why --login`` judges an auth method with ``oidc_discovery_url``, a time that is no number, and an expired Kubernetes JWT as the server does.
        - >-
          ``why DNS`` reads every form of name that the agent takes, and follows an address that is another of Consul's names.
        - >-
          ``why`` no longer calls a prepared query allowed if its own token gets an empty answer.
        - >-
          ``keyward/patroni`` reads ``scope`` and ``namespace`` as Patroni does.
        - >-
          An auth method whose keys cannot be fetched fails at once, counts as no change, and no longer holds up roles and tokens.
        - >-
          A write is repeated while the server cannot find the Raft leader.
        - >-
          ``why``, ``who-can`` and ``audit`` work through a secondary datacenter that replicates no tokens.
        - >-
          A missing space after a colon, a date as a key, and an unknown topic of ``keyward help`` are named as such.
        - Two syncs at once no longer leave a dead secret in a file.
        - A task fails if a snapshot is restored during its last writes, and one that is stopped as it takes the lock releases that.
        - A name that stands after a word such as ``client_secret`` is no longer masked, and real masking warns in every format.
        - >-
          ``keyward export --out`` writes all or nothing, and a file may have the character U+FFFD.
        - A rename that changes only the case of a policy's or role's name is refused before any write.
        - >-
          ``keyward diff`` warns of an assertion whose ``data`` has changed.
        - An auth method that is made again for binding rules that have outlived it counts as a gain.
        - An audit of an estate keeps the warnings about its files, and a guess at the cause of a syntax error no longer replaces that error.
    modules:
      - name: consul_intention
        description: Say whether one service of a Consul mesh may connect to another.
        namespace: ""
