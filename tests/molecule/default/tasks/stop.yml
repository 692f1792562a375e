---
- name: End the agent that create.yml started
  ansible.builtin.shell:
    cmd: |
      pid=$(cat consul.pid) && rm consul.pid
      case $(cat "/proc/$pid/cmdline" || ps -p "$pid" -o args=) in *agent*-dev*) kill -9 "$pid";; esac
    chdir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    removes: consul.pid
