/* Events can be put in order in three ways, each with more order than the one before. */
#ifndef SP_JUDGE_DOUBT_H
#define SP_JUDGE_DOUBT_H

typedef enum {
    SP_STRICT,   /* only the orderings that are certain, and that the PTX ISA promises */
    SP_LOCKSTEP, /* as if shuffles, votes and matrix instructions ordered their lanes' memory */
    SP_LENIENT,  /* and all that may have been there unseen */
    SP_LENIENCIES
} sp_leniency;

/* What a lenient order took on trust. Sets of these are kept as bits. */
typedef enum {
    SP_DOUBT_BARRIER,   /* a barrier ended with fewer arrivals than it needs */
    SP_DOUBT_MBARRIER,  /* an mbarrier's phase could not be told */
    SP_DOUBT_FLAG,      /* a thread read what another had written, with nothing to order them */
    SP_DOUBT_FENCE,     /* flags in global memory may order any threads */
    SP_DOUBT_BULK_WAIT, /* the end of a bulk read is not recorded */
    SP_DOUBT_EXTENT,    /* it is not known exactly which bytes an access touches */
    SP_DOUBT_VALUE,     /* two writes may be of one value */
    SP_DOUBT_ADDRESS,   /* made-up values went into an address */
    SP_DOUBT_PATH,      /* made-up memory decided whether an access ran */
    SP_DOUBT_UNKNOWN,   /* an instruction that may order threads was passed over */
    SP_DOUBT_BRANCH,    /* a fence or a shuffle is on only some ways through the code */
    SP_DOUBT_CLASS,     /* two accesses may both be strong */
    SP_DOUBT_PROXY,     /* proxy fences were not recorded */
    SP_DOUBT_LOCKSTEP,  /* lanes met at an instruction that orders no memory */
    SP_DOUBT_OPERAND,   /* made-up values went into the number or the count of a barrier */
    SP_DOUBT_CHANCE,    /* two writes are of made-up values that may be equal only by chance */
    SP_DOUBT_COUNT
} sp_doubt;

#endif
