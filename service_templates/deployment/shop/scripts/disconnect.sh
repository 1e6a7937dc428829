echo "disconnect $client from $url" >&2
