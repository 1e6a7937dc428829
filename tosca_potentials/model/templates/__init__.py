"""What a service template holds once it is checked, as data. The package `builders` makes it."""
