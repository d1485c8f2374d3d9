//! Tasks whose graders report what Compose made of their files, with one reward for each fact.
//!
//! The `docker` tier runs them, and the `peers` tier shows that the same facts hold under Harbor.

use crate::Folder;

/// Those that Harbor starts with its default settings.
pub const PROBES: [Probe; 5] = [FILES, MOUNTS, NETWORKS, SETTINGS, SIDECARS];

pub struct Probe<'a> {
    pub name: &'a str,
    pub compose: &'a str,
    /// More files of `environment/`. One that starts with `#!` is executable.
    pub files: &'a [(&'a str, &'a str)],
    pub solution: &'a str,
    /// Each name, with a command that succeeds if the fact holds.
    pub facts: &'a [(&'a str, &'a str)],
}

impl<'a> Probe<'a> {
    pub const fn of(name: &'a str, compose: &'a str) -> Self {
        Self { name, compose, files: &[], solution: "", facts: &[("runs", "true")] }
    }

    pub fn write(&self, folder: &Folder) -> Folder {
        let task = folder.folder(self.name);
        let is_built = self.files.iter().any(|(path, _)| *path == "Dockerfile");
        task.write(
            "task.toml",
            if is_built { "" } else { "[environment]\ndocker_image = \"programgen-fixtures:1\"\n" },
        );
        task.write("instruction.md", "Wait.\n").write("environment/docker-compose.yaml", self.compose);
        for (path, text) in self.files {
            let path = format!("environment/{path}");
            task.write(&path, text).chmod(&path, if text.starts_with("#!") { 0o755 } else { 0o644 });
        }
        task.script("solution/solve.sh", &format!("#!/bin/bash\n{}\n", self.solution));
        task.script("tests/test.sh", &grader(self.facts));
        task
    }
}

fn grader(facts: &[(&str, &str)]) -> String {
    let member =
        |(name, command): &(&str, &str)| format!("\\\"{name}\\\": $({{ {command}; }} >&2 && echo 1 || echo 0)");
    let members: Vec<_> = facts.iter().map(member).collect();
    format!("#!/bin/bash\necho \"{{{}}}\" >/logs/verifier/reward.json\n", members.join(", "))
}

pub const FILES: Probe = Probe {
    files: &[
        (".env", "LEVEL=top\n"),
        ("main.env", "\u{feff}FROM_FILE=\"$LEVEL file\"\r\nBOTH=file\r\n"),
        (
            "base/base.yaml",
            "services:
  base:
    environment: [BOTH=base, KEPT=1, 'OVERRIDDEN=base']
    env_file: base.env
    volumes: ['./base.env:/base.env:ro']
",
        ),
        ("base/base.env", "OF_BASE=1\nFROM_FILE=base\n"),
        (
            "store/compose.yaml",
            "services:
  store:
    build: .
    command: sh -c 'echo $LEVEL $OWN >/shared/said'
    volumes: ['shared:/shared']
volumes: {shared: }
",
        ),
        ("store/.env", "LEVEL=store\nOWN=own\n"),
        ("store/Dockerfile", "FROM programgen-fixtures:1\n"),
    ],
    facts: &[
        ("env_file", "[[ $FROM_FILE == 'top file' && $OF_BASE == 1 && $BOTH == base ]]"),
        ("extends", "[[ $KEPT == 1 && $OVERRIDDEN == main && -s /base.env ]]"),
        ("include", "[[ $(cat /shared/said) == 'top own' ]]"),
    ],
    ..Probe::of(
        "compose-files",
        "include: [store/compose.yaml]
services:
  main:
    extends: {file: base/base.yaml, service: base}
    env_file: [main.env, {path: absent.env, required: false}]
    environment: {OVERRIDDEN: main}
    volumes: ['shared:/shared']
    depends_on: {store: {condition: service_completed_successfully}}
  unused: {profiles: [debug], image: absent}
",
    )
};

/// Harbor starts this one only with `--ek auto_mounting=true`.
pub const LOGS: Probe = Probe {
    facts: &[("shared", "[[ -e /logs/agent/note ]]")],
    ..Probe::of(
        "compose-logs",
        "services:
  main:
    depends_on: {writer: {condition: service_completed_successfully}}
    volumes: ['${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}']
  writer:
    image: programgen-fixtures:1
    user: nobody
    command: touch /out/note
    volumes: ['${HOST_AGENT_LOGS_PATH}:/out']
",
    )
};

pub const MOUNTS: Probe = Probe {
    files: &[("data/tool", "#!/bin/sh\necho tool\n"), ("notes.txt", "first\n"), ("fixed.txt", "fixed\n")],
    solution: "echo solution >>/srv/notes.txt",
    facts: &[
        ("folder", "[[ $(/usr/games/tool) == tool && -e /usr/games/new ]]"),
        ("shared_file", "[[ $(echo $(cat /srv/notes.txt)) == 'first sidecar solution' ]]"),
        ("read_only_file", "[[ $(cat /etc/debian_version) == fixed ]] && ! echo >>/etc/debian_version"),
        ("read_only_folder", "[[ -e /frozen/tool ]] && ! touch /frozen/other"),
        ("absent_is_empty", "[[ -d /etc/apt && ! $(ls -A /etc/apt) ]]"),
    ],
    ..Probe::of(
        "compose-mounts",
        "services:
  main:
    depends_on: {writer: {condition: service_completed_successfully}}
    volumes:
    - ./data:/usr/games
    - ${CONTEXT_DIR}/notes.txt:/srv/notes.txt
    - ./fixed.txt:/etc/debian_version:ro
    - {type: bind, source: data, target: /frozen, read_only: true}
    - ./absent:/etc/apt
  writer:
    image: programgen-fixtures:1
    command: sh -c 'touch /data/new; echo sidecar >>/notes'
    volumes: ['./data:/data', './notes.txt:/notes']
",
    )
};

pub const NETWORKS: Probe = Probe {
    facts: &[
        ("service_name", ": </dev/tcp/front/80"),
        ("alias", ": </dev/tcp/web.test/80"),
        ("link", ": </dev/tcp/linked/80"),
        ("alias_of_another_network", "! timeout 2 getent hosts inner"),
        ("name_is_apart", "! timeout 2 getent hosts back"),
        ("address_is_apart", "[[ -s /seen/back ]] && ! timeout 1 bash -c ': </dev/tcp/$(cat /seen/back)/80'"),
    ],
    ..Probe::of(
        "compose-networks",
        "x-server: &server
  image: programgen-fixtures:1
  init: true
  command: python3 -m http.server 80
  volumes: ['seen:/seen']
services:
  main:
    networks: [outer]
    links: ['front:linked']
    volumes: ['seen:/seen']
  front:
    <<: *server
    networks: {outer: {aliases: [web.test]}, inner: {aliases: [inner]}}
    healthcheck:
      test: [CMD, bash, -c, ': </dev/tcp/back/80 </dev/tcp/inner/80 && getent hosts back | cut -d\" \" -f1 >/seen/back']
      interval: 1s
      retries: 60
  back:
    <<: *server
    networks: [inner]
networks: {outer: {driver: bridge}, inner: {internal: true}}
volumes: {seen: }
",
    )
};

pub const SETTINGS: Probe = Probe {
    facts: &[
        ("memory", "grep -sqx 268435456 /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes"),
        ("cpus", "grep -sqw ^50000 /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
        ("pids", "grep -sqx 200 /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max"),
        ("shm_size", "grep ' /dev/shm .*size=8192k' /proc/mounts"),
        ("tmpfs", "grep '/short tmpfs .*noexec.*size=1024k,mode=700' /proc/mounts"),
        ("tmpfs_fills", "! head -c 2M /dev/zero &>/short/a"),
        ("long_tmpfs", "grep '/long tmpfs .*size=2048k' /proc/mounts"),
        // Not `nofile`: runc 1.1 now and then starts a command with that soft limit raised to the hard one.
        ("ulimits", "[[ $(ulimit -Sx) == 500 && $(ulimit -Hx) == 600 && $(ulimit -Hc) == 0 ]]"),
        ("extra_hosts", "[[ $(getent hosts named.test) == 192.0.2.7* ]]"),
        ("dns_search", "grep '^search .*corp.test' /etc/resolv.conf"),
        ("group_add", "id -G | grep -w 4242"),
        ("cap_drop", "touch /tmp/a && ! chown 1 /tmp/a"),
        ("no_new_privileges", "grep 'NoNewPrivs:.1' /proc/self/status"),
    ],
    ..Probe::of(
        "compose-settings",
        "services:
  main:
    deploy: {resources: {limits: {cpus: '0.5', memory: 256M, pids: 200}}}
    shm_size: 8mb
    tmpfs: ['/short:size=1m,mode=700']
    volumes: [{type: tmpfs, target: /long, tmpfs: {size: 2m}}]
    ulimits: {locks: {soft: 500, hard: 600}, core: 0}
    extra_hosts: ['named.test:192.0.2.7']
    dns_search: corp.test
    group_add: ['4242']
    cap_drop: [CHOWN]
    security_opt: ['no-new-privileges:true']
    labels: {purpose: test}
    platform: linux
",
    )
};

/// Compose gives up if it looks at a service with a health check between two of its starts. So `once` ends only after the
/// last start of `flaky`, and Compose looks after that.
pub const SIDECARS: Probe = Probe {
    files: &[
        ("Dockerfile", "FROM programgen-fixtures:1\n"),
        ("tool/Dockerfile", "FROM programgen-fixtures:1\nENV BUILT=1\n"),
    ],
    facts: &[
        ("restart", "[[ $(wc -l </seen/starts) == 3 ]]"),
        ("tty", "[[ -e /seen/terminal ]]"),
        ("read_only", "[[ -e /seen/read-only ]]"),
        ("image_of_another", "[[ -e /seen/built-1 ]]"),
    ],
    ..Probe::of(
        "compose-sidecars",
        "services:
  main:
    volumes: ['seen:/seen']
    depends_on: {once: {condition: service_completed_successfully}}
  flaky:
    build: tool
    image: programgen-probe-tool
    init: true
    restart: on-failure
    command: sh -c 'echo >>/seen/starts; [ $$(wc -l </seen/starts) = 3 ] && exec sleep infinity'
    healthcheck: {test: '[ $$(wc -l </seen/starts) = 3 ]', interval: 1s, retries: 60}
    volumes: ['seen:/seen']
  shell:
    image: programgen-fixtures:1
    init: true
    tty: true
    stdin_open: true
    command: sh -c '[ -t 0 ] && touch /seen/terminal; read line'
    volumes: ['seen:/seen']
  once:
    image: programgen-probe-tool
    pull_policy: never
    read_only: true
    depends_on: [flaky]
    command: >
      sh -c 'touch /seen/built-$$BUILT; touch /a || touch /seen/read-only;
      until [ $$(cat /seen/starts | wc -l) = 3 ]; do sleep 0.1; done'
    volumes: ['seen:/seen']
volumes: {seen: }
",
    )
};
