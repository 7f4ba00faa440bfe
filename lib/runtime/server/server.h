/* The driver's process: it holds a driver for one context, and does what the application's proxy asks.
 * isolation/protocol.h has the requests. */
#ifndef KN_RUNTIME_SERVER_SERVER_H
#define KN_RUNTIME_SERVER_SERVER_H

/* Serves until the application ends this process. It returns only if the application is of another version, or the
 * shared memory cannot be reached. Call it after kn_child_begin. */
void kn_serve(void);

#endif
