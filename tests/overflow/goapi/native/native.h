#include <stddef.h>

void open_stream(void);
void close_stream(void);
void overflow(size_t n);
void overflow_without_callbacks(void);
void overflow_calling_go(size_t pad);
void call_go(size_t pad);
void write_to_null(void);
void name_frame(void *request);
