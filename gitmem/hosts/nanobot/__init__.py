"""nanobot, which has no hooks: gitmem knows its layout and reads its transcripts."""
