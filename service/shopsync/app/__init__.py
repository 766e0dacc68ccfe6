"""What users call: the API, the dashboard and the commands, and the service and worker behind them."""
