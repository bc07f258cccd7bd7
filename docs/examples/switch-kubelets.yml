---
# Switches the kubelets of the nodes that ccmigrate has drained and labelled, on hosts that kubeadm
# set up. It touches no other host, and is safe to repeat. It needs kubectl where Ansible runs.
#
#   ansible-playbook -i inventory switch-kubelets.yml
- name: Switch the current batch to the external cloud provider
  hosts: all
  gather_facts: false
  become: true
  vars:
    node_name: "{{ inventory_hostname }}"
    host_root: ""
    kubelet_healthz: http://127.0.0.1:10248/healthz
    kubeadm_flags: /var/lib/kubelet/kubeadm-flags.env
    extra_flags: [/etc/default/kubelet, /etc/sysconfig/kubelet]

  tasks:
    - name: Ask which nodes are in the batch
      ansible.builtin.command:
        argv: [kubectl, get, nodes, --selector=ccmigrate.io/batch=current, --output=name]
      delegate_to: localhost
      become: false
      changed_when: false
      register: batch

    - name: Leave the other hosts alone
      ansible.builtin.meta: end_host
      when: ("node/" ~ node_name) not in batch.stdout_lines

    - name: Find the files that hold the kubelet's flags
      ansible.builtin.stat:
        path: "{{ host_root }}{{ item }}"
      loop: "{{ [kubeadm_flags] + extra_flags }}"
      register: flag_files

    - name: Remove the in-tree provider and its configuration
      ansible.builtin.replace:
        path: "{{ item }}"
        regexp: ' ?--cloud-(config[= ]|provider[= ](?!external))[^\s"'']+'
        backup: true
      loop: "{{ flag_files.results | selectattr('stat.exists') | map(attribute='stat.path') }}"

    - name: Name the external provider
      ansible.builtin.replace:
        path: "{{ host_root }}{{ kubeadm_flags }}"
        regexp: ^(KUBELET_KUBEADM_ARGS=")(?!.*--cloud-provider=external) ?
        replace: '\1--cloud-provider=external '

    # Even when nothing has changed: an earlier run may have stopped just before this.
    - name: Restart the kubelet
      ansible.builtin.systemd:
        name: kubelet
        state: restarted

    - name: Wait until it is healthy
      ansible.builtin.uri:
        url: "{{ kubelet_healthz }}"
        use_proxy: false
      register: health
      until: health.status == 200
      retries: 30
      delay: 2

    - name: Find its process
      ansible.builtin.systemd:
        name: kubelet
        state: started
      register: unit

    - name: Read its command line
      ansible.builtin.slurp:
        src: "{{ host_root }}/proc/{{ unit.status.MainPID }}/cmdline"
      register: command_line

    - name: Make sure that no other file overrides the flag
      ansible.builtin.assert:
        that: providers | last | default("") == "external"
        fail_msg: The kubelet is not external; see `systemctl cat kubelet`.
      vars:
        providers: "{{ command_line.content | b64decode | regex_findall('--cloud-provider.([a-z]+)') }}"

    - name: Tell ccmigrate
      ansible.builtin.command:
        argv: [kubectl, annotate, node, "{{ node_name }}", ccmigrate.io/switched=true, --overwrite]
      delegate_to: localhost
      become: false
      changed_when: true
