#ifndef TS_LOAD_H
#define TS_LOAD_H

/* Lets the loading of the library finish. */
void ts_go_started(void);

#endif
