name: gitmem
description: Runs gitmem's hooks in the TUI too.
