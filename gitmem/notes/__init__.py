"""What a conversation writes and reads: WAL, checkpoints, recovery, distillation."""
