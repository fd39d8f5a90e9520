"""From files to histories: a reader for each format, what columns mean, and finding what a path holds."""
