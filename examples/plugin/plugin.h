/* What the host and its plugins agree on. The host knows nothing of threadshim. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stdbool.h>

typedef struct plugin_api {
    bool (*start)(void);
    /* The sum of the numbers from 1 to n, or -1. Any of the host's threads may call it. */
    long (*sum)(long n);
    /* Whether nothing of the plugin runs any more, so that it can be unloaded. */
    bool (*stop)(void);
} plugin_api;

#endif
