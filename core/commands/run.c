/* `hutch [OPTIONS] COMMAND`, and --dry-run. */
#include "commands/commands.h"
#include "plan/print.h"
#include "supervisor/supervisor.h"

static int run(struct launch *launch)
{
    forerunner_start(&launch->forerunner);
    int status = launch_settle(launch) < 0 ? FAILED : launch_plan(launch);
    if (status == 0 && launch->plan.plugins.count && launch_shows(launch, HUTCH_DETAIL))
        say("plugins: %s", text_join(&launch->arena, launch->plan.plugins.items, ", "));
    status = status < 0 || launch_note_open_policy(launch) < 0 ? FAILED : supervise(launch);
    forerunner_end(&launch->forerunner);
    return status;
}

int command_run(struct launch *launch)
{
    if (!settings_on(&launch->settings, "dry-run"))
        return run(launch);
    if (launch_settle(launch) < 0 || launch_plan(launch) < 0)
        return FAILED;
    auto_buffer struct buffer out = {0};
    if (settings_on(&launch->settings, "json")) {
        plan_write_json(&out, &launch->plan);
        buffer_add_text(&out, "\n");
    } else {
        plan_write_table(&out, &launch->plan, NULL);
    }
    return print_buffer(&out);
}
