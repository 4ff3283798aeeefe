/* `hutch trust`. */
#include "policy/trust.h"

#include "commands/commands.h"
#include "loader/plugins.h"
#include "policy/layer.h"

/* It reads no file, so that a broken or deleted one can be revoked too. */
static int withdraw(struct launch *launch)
{
    int found = trust_revoke(&launch->places, PROJECT_POLICY);
    EACH_PLUGIN (plugin, &launch->loader) {
        const struct json *names = json_get(plugin->manifest.root, "translates");
        const char *name = json_string(json_get(names, "project"));
        found |= name ? trust_revoke(&launch->places, name) : 0;
    }
    if (found >= 0)
        say("%s", found ? "this project's policy is no longer trusted" : "it was not trusted");
    return found < 0 ? FAILED : 0;
}

static int accept_file(struct launch *launch, const struct document *document)
{
    if (layer_check(&launch->settings, document, document->root) < 0 ||
        trust_give(&launch->places, document) < 0)
        return FAILED;
    struct strings keys = {0};
    JSON_EACH (member, document->root)
        strings_add(&launch->arena, &keys, member->key);
    say("trusted %s until it changes; it sets: %s", document->path,
        keys.count ? text_join(&launch->arena, keys.items, ", ") : "nothing");
    return 0;
}

int command_trust(struct launch *launch)
{
    if (expect_operands(&launch->arguments, 0) < 0)
        return FAILED;
    if (settings_on(&launch->settings, "revoke"))
        return withdraw(launch);
    if (launch_find_files(launch) < 0)
        return FAILED;
    int accepted = 0;
    for (size_t i = 0; i < launch->file_count; i++) {
        const struct policy_file *file = &launch->files[i];
        if (file->layer == LAYER_USER || !file->document.text)
            continue;
        if (accept_file(launch, &file->document) < 0)
            return FAILED;
        accepted++;
    }
    return accepted ? 0 : fail("there is no " PROJECT_POLICY " here; `hutch --init` writes one");
}
