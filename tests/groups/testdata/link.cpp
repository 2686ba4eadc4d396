// The cases come as objects, which are slow to compile. This file has g++ link them.
