"""What is known about beer without any ratings: styles, names, and when two beers are one."""
