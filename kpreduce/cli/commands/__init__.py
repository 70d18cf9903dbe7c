"""One module per command. Each defines `app` and imports what is heavy only when it runs."""
