/* A recording does not show every ordering, so a log is replayed in two ways. A strict replay uses
 * only the orderings that are certain. A lenient one adds all that may have been there unseen. */
#ifndef SP_JUDGE_DOUBT_H
#define SP_JUDGE_DOUBT_H

typedef enum { SP_STRICT, SP_LENIENT } sp_leniency;

/* What a lenient replay took on trust. Sets of these are kept as bits. */
typedef enum {
    SP_DOUBT_BARRIER,   /* a barrier ended with fewer arrivals than it needs */
    SP_DOUBT_MBARRIER,  /* an mbarrier's phase could not be told */
    SP_DOUBT_FLAG,      /* a thread read what another had written, with nothing to order them */
    SP_DOUBT_FENCE,     /* flags in global memory may order any threads */
    SP_DOUBT_BULK_WAIT, /* the end of a bulk read is not recorded */
    SP_DOUBT_EXTENT,    /* it is not known exactly which bytes an access touches */
    SP_DOUBT_COUNT
} sp_doubt;

#endif
