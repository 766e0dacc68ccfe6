"""What an operator sees and does: the status, history, actions, alerts and the doctor."""
