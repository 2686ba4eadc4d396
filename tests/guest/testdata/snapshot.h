/* What a guest could change in its host, as text that can be compared. */
#ifndef SNAPSHOT_H
#define SNAPSHOT_H

typedef struct snapshot {
    char text[8192];
} snapshot;

/* Makes the state of the process and the calling thread unlike the default. */
void make_state_odd(void);

/* Blocks and sends the signals that Go is fond of. */
void leave_signals_pending(void);

/* Leaves errno alone. */
void take_snapshot(snapshot *out);

#endif
