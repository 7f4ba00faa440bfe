/* Ownership and access rights of files on Windows. */
#include "os/win32.h"

#include <aclapi.h>
#include <errno.h>
#include <sddl.h>
#include <stdlib.h>
#include <wchar.h>

/* On a folder, the first two rights allow adding a file and a sub-folder. */
static const ACCESS_MASK changing_rights =
    FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;

static const wchar_t trusted_installer[] = L"S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";

typedef union token_user {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} token_user;

/* The result points into `user`. */
static PSID this_user(token_user *user)
{
    HANDLE token = NULL;
    DWORD size = 0;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    bool known = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
    CloseHandle(token);
    return known ? user->token.User.Sid : NULL;
}

static bool is_administrator(PSID who)
{
    PSID installer = NULL;
    bool is_installer = ConvertStringSidToSidW(trusted_installer, &installer) && EqualSid(who, installer);
    LocalFree(installer);
    return is_installer || IsWellKnownSid(who, WinBuiltinAdministratorsSid) || IsWellKnownSid(who, WinLocalSystemSid);
}

static bool is_any_user(PSID who)
{
    static const WELL_KNOWN_SID_TYPE public_groups[] = {WinWorldSid,         WinAuthenticatedUserSid,
                                                        WinBuiltinUsersSid,  WinInteractiveSid,
                                                        WinBuiltinGuestsSid, WinAccountDomainUsersSid};
    for (size_t i = 0; i < sizeof public_groups / sizeof *public_groups; i++)
        if (IsWellKnownSid(who, public_groups[i]))
            return true;
    return false;
}

typedef struct security {
    PSECURITY_DESCRIPTOR whole; /* Free this with LocalFree. The other fields point into it. */
    PSID owner;                 /* NULL if it is not known */
    ACL *rights;                /* NULL gives everyone every right */
} security;

static security security_of(const char *path)
{
    security found = {0};
    wchar_t *wide = kn_wide_path(path);
    if (!wide || GetNamedSecurityInfoW(wide, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                       &found.owner, NULL, &found.rights, NULL, &found.whole) != ERROR_SUCCESS)
        found = (security){0};
    free(wide);
    return found;
}

/* Inherit-only rights count too, since they reach the files that Kiln puts in the folder. */
static bool lets_any_user_write(ACL *rights)
{
    for (DWORD i = 0; i < rights->AceCount; i++) {
        void *entry = NULL;
        if (!GetAce(rights, i, &entry))
            return true;
        ACCESS_ALLOWED_ACE *grant = entry;
        if (grant->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && (grant->Mask & changing_rights) &&
            is_any_user(&grant->SidStart))
            return true;
    }
    return false;
}

bool kn_is_shared(const char *path)
{
    token_user user;
    PSID self = this_user(&user);
    security found = security_of(path);
    bool is_ours = found.owner && ((self && EqualSid(found.owner, self)) || is_administrator(found.owner));
    bool shared = !is_ours || !found.rights || lets_any_user_write(found.rights);
    LocalFree(found.whole);
    return shared;
}

bool kn_raw_is_owned_like(const char *path, const char *other)
{
    kn_raw_identity identity;
    if (!kn_raw_identify(path, &identity) || !identity.is_regular)
        return false;
    security found = security_of(path);
    security own = security_of(other);
    /* A file system without owners gives none for either. */
    bool alike =
        found.owner ? is_administrator(found.owner) || (own.owner && EqualSid(found.owner, own.owner)) : !own.owner;
    LocalFree(found.whole);
    LocalFree(own.whole);
    return alike;
}

/* Grants full rights to this user, the system and the administrators. The contents inherit them, and no others
 * apply. */
static PSECURITY_DESCRIPTOR private_rights(void)
{
    token_user user;
    PSID self = this_user(&user);
    wchar_t *name = NULL;
    if (!self || !ConvertSidToStringSidW(self, &name))
        return NULL;
    wchar_t text[512];
    swprintf(text, sizeof text / sizeof *text, L"D:P(A;OICI;FA;;;%ls)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", name);
    LocalFree(name);
    PSECURITY_DESCRIPTOR rights = NULL;
    return ConvertStringSecurityDescriptorToSecurityDescriptorW(text, SDDL_REVISION_1, &rights, NULL) ? rights : NULL;
}

int kn_raw_make_dir(const char *path, bool is_private)
{
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, is_private ? private_rights() : NULL, FALSE};
    wchar_t *wide = attributes.lpSecurityDescriptor || !is_private ? kn_wide_path(path) : NULL;
    int error = wide && CreateDirectoryW(wide, &attributes) ? 0 : kn_last_errno();
    /* For the root of a drive, Windows reports a refusal and not that it exists. */
    if (error == EACCES && wide && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES)
        error = EEXIST;
    LocalFree(attributes.lpSecurityDescriptor);
    free(wide);
    return error;
}
