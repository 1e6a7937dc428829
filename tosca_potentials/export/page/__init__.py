"""The interactive page: one file with the pictures, a card for each template and instance, and a script that shows them."""
