echo "install $label: $(cat "$site")" >&2
