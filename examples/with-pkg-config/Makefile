# PKG_CONFIG_PATH must hold the folder of kiln.pc, unless Kiln is installed where the system looks.
KILN_EMBED := $(shell pkg-config --variable=kiln_embed kiln)
KILN_TARGET := $(shell pkg-config --variable=host_target kiln)
KILN_CFLAGS := $(shell pkg-config --cflags kiln)
KILN_LIBS := $(shell pkg-config --libs kiln) -Wl,-rpath,$(shell pkg-config --variable=libdir kiln)

scale: main.c scale_cl.c scale_host.o
	$(CC) $(CFLAGS) $(KILN_CFLAGS) $^ -o $@ $(LDFLAGS) $(KILN_LIBS)

%_cl.c %_host.o: %.cl
	$(KILN_EMBED) $< -o $*_cl.c --header $*_cl.h --depfile $*_cl.d --host $*_host.o --target $(KILN_TARGET)

-include scale_cl.d
