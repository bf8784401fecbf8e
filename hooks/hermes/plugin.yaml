name: gitmem
description: Adds /gitmem and gitmem's alerts, and runs gitmem's hooks in the TUI too.
