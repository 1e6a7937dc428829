echo "start $label on $address" >&2
echo "{\"url\": \"$address/$label\"}"
