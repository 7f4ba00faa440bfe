/* Only macros name this file, so embedding fails unless their definitions arrive. */
