"""Random templates of sound jobs, in Helm or Jinja, and values that reach each branch."""

SWITCHES = ("red", "green", "blue")
FILE_NAMES = {"helm": "job.yaml", "jinja": "job.yaml.j2"}


def value_sets(random):
    for number in range(2 ** len(SWITCHES)):
        switches = {name: bool(number >> bit & 1) for bit, name in enumerate(SWITCHES)}
        yield switches | {
            "image": "example.com/train:1",
            "workers": random.choice([1, 2, 5]),
            "gpus": random.choice([1, 2, 4, 8, 16, 64]),
            "perNode": random.choice([1, 4, "8"]),
            "retries": random.choice([0, 3]),
            "labels": {"team": "vision", "tier": "batch"},
            "selector": {"pool": "gpu"},
            "tolerations": [{"key": "gpu", "operator": "Exists"}, {"operator": "Exists"}],
            "secrets": random.choice([[], ["one"], ["one", "two"]]),
        }


def indented(lines, by):
    """Shift lines. A tuple is a line that depends on its depth."""
    return [
        (line[0], line[1] + by) if isinstance(line, tuple) else " " * by + line for line in lines
    ]


class Writer:
    def __init__(self, language, random):
        self.is_helm = language == "helm"
        self.random = random
        self.list_step = random.choice([0, 2])

    def job(self, version):
        spec = self._one_template() if version == "v1alpha1" else self._two_roles(version)
        lines = [
            f"apiVersion: kubeflow.org/{version}",
            "kind: MPIJob",
            *self.under("metadata", ["name: train", *self.maybe(self.block("labels"))]),
            *self.under("spec", spec),
        ]
        return "".join(f"{_written(line)}\n" for line in lines)

    def value(self, name):
        return f"{{{{ .Values.{name} }}}}" if self.is_helm else f"{{{{ {name} }}}}"

    def under(self, key, lines, step=2):
        return [f"{key}:", *indented(lines, step)]

    def items(self, key, lines):
        return self.under(key, lines, self.list_step)

    def statement(self, helm, jinja):
        if not self.is_helm:
            return (lambda _: f"{{% {jinja} %}}", 0)
        at_the_edge, dash = self.random.random() < 0.2, self.random.choice(["-", "-", ""])
        return (lambda depth: " " * depth * (not at_the_edge) + f"{{{{{dash} {helm} }}}}", 0)

    def when(self, lines, otherwise=(), switch=None):
        switch = switch or self.random.choice(SWITCHES)
        middle = [self.statement("else", "else"), *otherwise] if otherwise else []
        opener = self.statement(f"if .Values.{switch}", f"if {switch}")
        return [opener, *lines, *middle, self.statement("end", "endif")]

    def maybe(self, lines):
        """Leave the lines out, write them, or put them under one or two conditions."""
        return self.random.choice(
            [[], lines, lines, self.when(lines), self.when(lines), self.when(self.when(lines))]
        )

    def block(self, name, key=None):
        """A key whose whole value is printed by one action."""
        spellings = [
            lambda depth: f"{' ' * depth}{{{{- toYaml .Values.{name} | nindent {depth} }}}}",
            lambda depth: f"{{{{ toYaml .Values.{name} | indent {depth} }}}}",
        ]
        if not self.is_helm:
            spellings = [
                lambda depth: f"{' ' * depth}{{{{ {name} | to_yaml | indent({depth}) }}}}",
                lambda depth: f"{{{{ {name} | to_yaml | indent({depth}, true) }}}}",
            ]
        return self.under(key or name, [(self.random.choice(spellings), 0)])

    def _secrets(self):
        item = "- name: {{ . }}" if self.is_helm else "- name: {{ secret }}"
        loop = self.statement("range .Values.secrets", "for secret in secrets")
        return self.items("imagePullSecrets", [loop, item, self.statement("end", "endfor")])

    def _command(self):
        words = ["- mpirun", "- --allow-run-as-root", *self.maybe(["- --tag-output"]), "- ./train"]
        script = ["mpirun --allow-run-as-root \\", "  ./train"]
        script[:0] = self.maybe([f"echo {self.value('image')}"])
        return self.random.choice(
            [
                self.items("command", words),
                ["command: [mpirun, --allow-run-as-root, ./train]"],
                self.items("command", ["- sh", "- -c", "- |", *indented(script, 2)]),
            ]
        )

    def _pod(self, *, runs, limit=()):
        switch = self.random.choice(SWITCHES)
        image = self.random.choice(["image: {}", 'image: "{}"']).format(self.value("image"))
        mounts = self.items("volumeMounts", ["- name: shm", "  mountPath: /dev/shm"])
        volumes = self.items("volumes", ["- name: shm", "  emptyDir: {medium: Memory}"])
        limits = self.under("limits", ["memory: 1Gi", *limit, *self.maybe(["cpu: 2  # each"])])
        fields = [
            self.random.choice([[image], self.when([image], ["image: example.com/other:2"])]),
            self._command() if runs else [],
            self.under("resources", limits),
            self.when(mounts, switch=switch),
            self.maybe(self.items("env", ["- name: NCCL_DEBUG", "  value: INFO"])),
        ]
        self.random.shuffle(fields)
        container = ["- name: main", *indented([line for each in fields for line in each], 2)]
        spec = [
            *self.maybe(self.block("selector", "nodeSelector")),
            *self.items("containers", container),
            *self.when(volumes, switch=switch),
            *self.maybe(self.block("tolerations")),
            *self.maybe(self._secrets()),
        ]
        labels = self.maybe(self.under("metadata", self.block("labels")))
        return ["# The pod.", *self.under("template", [*labels, *self.under("spec", spec)])]

    def _retries(self):
        line = [f"backoffLimit: {self.value('retries')}"]
        return self.random.choice([self.maybe(line), self.when(line, ["backoffLimit: 1"])])

    def _one_template(self):
        limit = self.maybe([f"nvidia.com/gpu: {self.value('perNode')}"])
        if self.random.random() < 0.5:
            size, limit = [f"gpus: {self.value('gpus')}  # in all"], []
        else:
            size = [f"replicas: {self.value('workers')}"]
        return [*size, *self._retries(), *self._pod(runs=True, limit=limit)]

    def _two_roles(self, version):
        clean = self.maybe(["cleanPodPolicy: Running"])
        launcher = ["replicas: 1", *self._pod(runs=True)]
        limit = [f"nvidia.com/gpu: {self.value('perNode')}"]
        worker = [f"replicas: {self.value('workers')}", *self._pod(runs=False, limit=limit)]
        roles = [*self.under("Launcher", launcher), *self.under("Worker", worker)]
        if version == "v2beta1":
            clean = self.under("runPolicy", ["cleanPodPolicy: Running"])
        retries = self._retries() if version == "v1alpha2" else []
        return ["slotsPerWorker: 2", *clean, *retries, *self.under("mpiReplicaSpecs", roles)]


def _written(line):
    return line[0](line[1]) if isinstance(line, tuple) else line
