"""How much mpikit is willing to read. Each limit lies far above what real manifests need."""

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_FOREIGN_BYTES = 1024 * 1024
"""A named file that mentions no job has its syntax checked up to this size."""
MAX_HOST_BYTES = 4 * 1024 * 1024
"""The jobs in a larger script or page are listed as skipped."""
MAX_HOSTS_DEEP = 4
"""Texts around a job, as in a here-document in a fence in a ConfigMap."""
MAX_DELIMITERS = 6_000_000
"""Line ends, commas and opening brackets in a file. Counting them bounds the work up front."""
MAX_DOCUMENTS = 100_000
MAX_DEPTH = 100
"""Levels of nesting in a document. Later layers recurse, and rely on this."""
MAX_VALUES = 2_000_000
"""Values in one document: room for a List of 10,000 jobs."""
MAX_UNLISTED_VALUES = 300_000
"""Values in a YAML document without `items`. JSON is read quickly enough to need no such limit."""
MAX_JOB_VALUES = 20_000
"""Values in one job, each of which every rule and the editor may have to look at."""
MAX_ENTRIES = 100_000
"""Entries in one list or mapping, repeated keys included."""
MAX_ALIASED_VALUES = 100_000
MAX_ALIASED_CHARACTERS = 16 * 1024 * 1024
"""What the aliases of one document may expand to."""
MAX_NUMBER_LENGTH = 1000
MAX_FAULTS = 100
"""Broken documents in a file, and warnings in a document, that are worth reporting."""
MAX_CONDITIONS = 100
"""Conditions that lead to one branch of a template, through nesting and `else if`."""
MAX_TEMPLATE_CHARACTERS = 4 * 1024 * 1024
"""A template's length, times the number of variants of it that are read."""
MAX_PROBES = 64
"""Variants that are read only to learn whether a finding rests on a combination of branches."""
MAX_EDITED_VARIANTS = 400
"""Variants of a template in which an edit is proved: about two for each branch."""
