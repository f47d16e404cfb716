#include "src/runtime/ranks.h"

#include "src/runtime/parse.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_RANKS = 1 << 30 };

static gs_text variable(const char *name) {
    const char *value = secure_getenv(name);
    return gs_text_of(value ? value : "");
}

static bool read_integer(const char *name, int least, int *integer) {
    return gs_parse_integer(variable(name), least, MOST_RANKS, integer);
}

static bool read_first(const char *const *names, int least, int *integer) {
    while (*names && !read_integer(*names, least, integer))
        names++;
    return *names != NULL;
}

/* Slurm lists the tasks on each node of the step: "4(x2),3" is four on each of two nodes, then three. A batch
 * script's own commands are in no step, whatever the size of the job. */
static int slurm_tasks_here(void) {
    int node = 0;
    read_integer("SLURM_NODEID", 0, &node);
    for (gs_text rest = variable("SLURM_STEP_TASKS_PER_NODE"); rest.length > 0;) {
        gs_text item = gs_text_split(&rest, ",");
        int tasks = 0;
        int nodes = 1;
        if (!gs_parse_integer(gs_text_split(&item, "("), 1, MOST_RANKS, &tasks))
            break;
        gs_text_split(&item, "x");
        gs_parse_integer(gs_text_split(&item, ")"), 1, MOST_RANKS, &nodes);
        if (node < nodes)
            return tasks;
        node -= nodes;
    }
    return 1;
}

/* Flux gives no count for the node, and spreads tasks evenly unless it is told otherwise. */
static int flux_tasks_here(void) {
    int tasks = 1;
    int nodes = 1;
    const bool is_known =
        read_integer("FLUX_JOB_SIZE", 1, &tasks) && read_integer("FLUX_JOB_NNODES", 1, &nodes);
    return is_known ? 1 + (tasks - 1) / nodes : 1;
}

typedef struct {
    const char *local_rank, *local_count, *rank, *count;
    int (*tasks_here)(void); /* for when the count is not given */
} launcher;

/* Resource managers come last: under an mpirun in a job, their variables describe that launcher's daemon. */
static const launcher launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE", NULL},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE",
     NULL},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", "MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE",
     NULL},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", NULL},
    {"FLUX_TASK_LOCAL_ID", NULL, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", flux_tasks_here},
    {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
     NULL},
    /* On a Cray, srun sets the variables of all three. */
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_RANKID", "PMI_SIZE", slurm_tasks_here},
    {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", "PMI_RANK", "PMI_SIZE", slurm_tasks_here},
    {"SLURM_LOCALID", NULL, "PMI_RANK", "PMI_SIZE", slurm_tasks_here},
    {NULL, NULL, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL}, /* none that gives a local rank */
};

gs_ranks gs_read_ranks(void) {
    gs_ranks ranks = {0};
    const launcher *own = launchers;
    while (own->local_rank && !read_integer(own->local_rank, 0, &ranks.local_rank))
        own++;
    ranks.local_count = own->tasks_here ? own->tasks_here() : 1;
    if (own->local_count)
        read_first((const char *const[]){own->local_count, "PMI_LOCAL_SIZE", NULL}, 1, &ranks.local_count);
    if (own->tasks_here == slurm_tasks_here)
        read_integer("SLURM_GPUS_ON_NODE", 1, &ranks.node_gpus);
    const char *const rank_names[] = {own->rank, "PMI_RANK", "PMI_ID", "PMIX_RANK", "SLURM_PROCID", NULL};
    const char *const count_names[] = {own->count, "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL};
    if (ranks.local_count <= ranks.local_rank)
        ranks.local_count = ranks.local_rank + 1;
    if (!read_first(rank_names, 0, &ranks.rank))
        ranks.rank = ranks.local_rank;
    const int least = ranks.rank < ranks.local_count ? ranks.local_count : ranks.rank + 1;
    ranks.counted = read_first(count_names, 1, &ranks.count) && ranks.count >= least;
    if (!ranks.counted)
        ranks.count = least;
    return ranks;
}

static gs_ranks job;

static void read_job(void) {
    job = gs_read_ranks();
}

const gs_ranks *gs_job_ranks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_job);
    return &job;
}

/* Each of a rank's `each` GPUs is a place in the line, as if it were a rank of its own. */
static gs_device_assignment assign(const gs_ranks *ranks, const gs_device_list *listed, int visible, int each,
                                   int which) {
    const int turns = listed->count > 0 ? listed->count : visible;
    const int own = (int)(((int64_t)ranks->local_rank * each + which) % turns);
    /* A launcher that shows each rank only some of the node's GPUs has split the ranks into groups. */
    const bool split = ranks->node_gpus > visible;
    const int64_t group = (int64_t)each * (split ? 1 + (ranks->local_count - 1) / (ranks->node_gpus / visible)
                                                 : ranks->local_count);
    const int ordinal = listed->count > 0 ? listed->ordinal[own] : own;
    int64_t sharers = 0;
    for (int turn = 0; turn < turns; turn++)
        if (listed->count > 0 ? listed->ordinal[turn] == ordinal : turn == own)
            sharers += group / turns + (split ? group % turns > 0 : turn < group % turns);
    sharers = sharers < group ? sharers : group;
    return (gs_device_assignment){ordinal, sharers < MOST_RANKS ? (int)sharers : MOST_RANKS};
}

/* A process prefers its first GPU, so ranks that have the same ones begin at different places. */
int gs_assign_devices(const gs_ranks *ranks, const gs_device_list *listed, int visible, int wanted,
                      gs_device_assignment *assigned) {
    const int turns = listed->count > 0 ? listed->count : visible;
    const int count = wanted < turns ? wanted : turns;
    const int round = (int)((int64_t)ranks->local_rank * count / turns);
    for (int i = 0; i < count; i++)
        assigned[i] = assign(ranks, listed, visible, count, (i + round) % count);
    return count;
}
