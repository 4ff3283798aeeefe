/* `hutch [OPTIONS] COMMAND`, and --dry-run. */
#include "base/work.h"
#include "commands/commands.h"
#include "plan/print.h"
#include "supervisor/supervisor.h"

static int run(struct launch *launch)
{
    struct loader *loader = &launch->loader;
    if (loop_open(loader->loop = &launch->loop) < 0)
        return FAILED;
    if (launch_settle(launch) < 0 || launch_plan(launch) < 0 ||
        launch_note_open_policy(launch) < 0) {
        work_abandon(loader->loop);
        return FAILED;
    }
    if (launch->plan.plugins.count && loader_shows(loader, HUTCH_DETAIL))
        say("plugins: %s", text_join(&launch->arena, launch->plan.plugins.items, ", "));
    return supervise(loader, &launch->jail);
}

int command_run(struct launch *launch)
{
    if (!settings_on(&launch->settings, "dry-run"))
        return run(launch);
    if (launch_settle(launch) < 0 || launch_plan(launch) < 0)
        return FAILED;
    auto_buffer struct buffer out = {0};
    if (settings_on(&launch->settings, "json"))
        buffer_printf(&out, "%s\n", plan_json(&launch->plan));
    else
        plan_write_table(&out, &launch->plan, NULL);
    return print_buffer(&out);
}
