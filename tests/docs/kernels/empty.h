// The samples of `library!` embed this folder.
