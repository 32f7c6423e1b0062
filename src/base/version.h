#ifndef SP_BASE_VERSION_H
#define SP_BASE_VERSION_H

#define SP_VERSION "0.3.0"
/* The "version" of the layout file and of every JSON output. */
#define SP_FORMAT_VERSION 1

#endif
